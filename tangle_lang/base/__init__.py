"""Small pieces that every layer uses: source text, JSON values, types, times and wording."""
