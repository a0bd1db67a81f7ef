function mapOf() { return "No map."; }
