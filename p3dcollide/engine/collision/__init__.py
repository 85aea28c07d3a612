"""Proxies, the broad phase, filters, contacts, pairs and queries."""
