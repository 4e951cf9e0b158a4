"""The checks against the live version, the final fit, the gate and publishing."""
