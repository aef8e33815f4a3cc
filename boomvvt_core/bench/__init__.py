"""What a job costs, beside the paper's recipe and stock ComfyUI."""
