# Build with `OMPI_FC=pragmata-fc make`, and run with `mpirun -n 2 ./storm`.
FC = mpif90
FFLAGS = -O3 -march=native

storm: grid.o halo.o transport.o physics.o storm.o
	$(FC) $(FFLAGS) $^ -o $@

%.o: %.f90
	$(FC) $(FFLAGS) -c $<

halo.o transport.o physics.o: grid.o
storm.o: halo.o transport.o physics.o

clean:
	rm -f storm *.o *.mod

.PHONY: clean
