"""What joins Python to the host: the component's exports, its imports and its files."""
