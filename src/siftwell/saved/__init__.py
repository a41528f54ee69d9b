"""What is done with saved runs: verifying, exporting and comparing them."""
