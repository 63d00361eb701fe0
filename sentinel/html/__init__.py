"""What the console and the reports share: template set-up and charts."""
