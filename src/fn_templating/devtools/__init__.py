"""What the commands do for an author, with no cluster: render, simulate, test, lint and convert."""
