"""The graph network: fused graphs, Chebyshev convolution, SC-LSTM and node classification."""
