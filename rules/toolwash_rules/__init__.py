"""One tool result in, cleaned text and findings out. No network and no API shapes. Not a public interface."""
