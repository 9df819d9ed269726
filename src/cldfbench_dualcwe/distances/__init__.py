"""From word similarities to language distances and concept stability."""
