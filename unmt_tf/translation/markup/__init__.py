"""Translation of text whose layout, markup and protected spans must not change."""
