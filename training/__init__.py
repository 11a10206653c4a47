"""The judges' labelled text, and the code that trains and scores them."""
