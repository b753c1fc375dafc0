"""MATLAB's `.mat`, above all the `TD` struct of Orchard's event functions."""
