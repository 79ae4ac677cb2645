"""What providers deliver and what Hub tools take: built-in facts and the user's catalog."""
