"""What the Gaussian and autoregressive families share: conjugate linear regression."""
