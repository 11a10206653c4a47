"""What the formats of agents' transcripts share: whose words a turn holds, and which project it is about."""
