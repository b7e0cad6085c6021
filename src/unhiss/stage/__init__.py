"""What a stage is: the frame that it reads and fills, and how stages are chained and called."""
