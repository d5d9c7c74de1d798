"""What a template sees while it runs, and what it leaves behind besides its output."""
