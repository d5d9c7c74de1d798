"""The files that users give the commands: Compositions, XRs, XRDs, CRDs and other objects."""
