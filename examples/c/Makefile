CC = pragmata-cc
CXX = pragmata-c++
CFLAGS = -O2 -march=native
CXXFLAGS = $(CFLAGS)
LDLIBS = -lm

all: laplace particles

clean:
	rm -f laplace particles

.PHONY: all clean
