"""Compiled training of a network with one hidden tanh layer: arrays in, arrays out.

Notation: x is (d + 1, n), the inputs by column over a row of ones. The weights w hold W, which is
(h, d + 1), then the h output weights v, then u, which multiplies the last len(u) rows of x. So u
is the output's bias alone, or a linear skip connection and the bias: f = v tanh(W x) + u x.
"""
