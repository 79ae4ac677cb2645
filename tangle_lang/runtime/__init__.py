"""The reference interpreter. It reads the IR alone, and keeps time on a virtual clock."""
