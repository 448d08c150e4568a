"""Word classes: states whose words share a spelling."""
