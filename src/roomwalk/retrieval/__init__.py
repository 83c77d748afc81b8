"""The retrieval paper's two retrievers, and the embeddings under them. All take plain text."""
