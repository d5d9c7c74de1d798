"""What new Compositions would do to the XRs that exist, worked out with the simulator."""
