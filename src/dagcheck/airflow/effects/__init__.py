"""What importing, reading or calling a library's name costs, and whether it fails."""
