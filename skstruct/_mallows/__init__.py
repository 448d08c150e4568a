"""Topic segmentation with latent permutations (Chen, Branavan, Barzilay and Karger 2009)."""
