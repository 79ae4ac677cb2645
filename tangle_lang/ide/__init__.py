"""What an editor asks about a file. Offsets in, plain records out: no protocol, no I/O."""
