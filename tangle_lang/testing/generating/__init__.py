"""`test --init`: varies an ordinary run, and keeps each variation that shows something new."""
