"""The last look at the desired state: mending, or making a fault of, what the API server would refuse."""
