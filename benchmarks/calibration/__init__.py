"""Coverage and speed of calibration, net benefit, operating points and weighted kappa."""
