"""The service's connections, on both ports and to upstreams, and the memory that they may keep.

    peers        the deadline for a client that stops sending or reading, what gives way in an
                 overdraft, and the room that connections leave for samples
    connections  aiohttp's server, which tells `peers` of each connection, and large replies
    messages     a request's headers and a WebSocket's messages, which aiohttp reads unasked
    trailers     the end of a chunked body
    uploads      the reading and parsing of a body, within the budget
    small_reads  smaller buffers for a socket that carries a large body, or is one of a crowd
    loop         the same for connections to upstreams, which the event loop makes
    tls          TLS on those, with small buffers that are counted

Memory is taken from the budget before it is allocated, wherever there is a way to do without it.
What cannot be refused, such as a socket's buffers, is charged all the same, and checks give way.
"""
