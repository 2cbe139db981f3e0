"""Ranked documents for each query: search, recommendation and RAG."""
