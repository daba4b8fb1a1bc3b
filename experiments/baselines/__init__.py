"""What a capable researcher would write instead of this package."""
