# The front door. Each target installs what it needs, and says so first.
PREFIX ?= /usr/local
BUILD := build/release
JOBS := $(shell nproc)
PYTEST := CUWELD=$(BUILD)/bin/cuweld /usr/bin/python3 -m pytest -q -n $(JOBS)

.PHONY: all test install clean

all:
	@tools/setup build
	@cmake -S . -B $(BUILD) -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 >/dev/null
	@cmake --build $(BUILD) -j $(JOBS) --target cuweld

test:
	@tools/setup build test
	@cmake -S . -B $(BUILD) -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 \
	  -DCUWELD_TESTS=ON -DCUWELD_WERROR=ON >/dev/null
	@cmake --build $(BUILD) -j $(JOBS)
	@for unit in $(BUILD)/unit/*; do RC_PARAMS=seed=1 $$unit --gtest_brief=1 || exit; done
	tools/lint
	$(PYTEST) -m 'not slow'

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)" --strip

clean:
	rm -rf build
