"""What all work shares: parameters, errors, progress, cancellation and threads."""
