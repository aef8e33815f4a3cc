"""What the video model is given: windows, boxes, layouts and positions."""
