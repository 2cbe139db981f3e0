"""The one way in: files, frames and arrays become checked rows."""
