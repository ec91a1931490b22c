"""From scores to decisions: attainable targets, rewards and penalties, and types of need."""
