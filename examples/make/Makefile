VPATH = ../sources
OBJECTS = main.o apply.o gain.o

app: $(OBJECTS)
	cuweld link --separable $(CXX) $^ -o $@

%.o: %.cu
	cuweld nvcc -dc -MMD -MP $< -o $@

-include $(OBJECTS:.o=.d)
