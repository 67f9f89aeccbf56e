"""What travels inside the mesh, one module per kind of signal."""
