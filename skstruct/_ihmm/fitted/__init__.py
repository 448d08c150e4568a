"""What a fitted model does: decode, filter, forecast and generate."""
