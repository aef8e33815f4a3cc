"""The only core code that imports ComfyUI."""
