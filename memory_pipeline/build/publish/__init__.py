"""What happens between deriving and the switch to a new snapshot."""
