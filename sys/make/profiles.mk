# Profile-guided builds.
#
# GCC looks for a profile where the object was written. Each set of flags has its own folder of
# objects, so with these flags the compiler writes to one folder, and the object is moved from there.

PROFILES := $(BUILD)/profiles
PROFILE_FLAGS := $(filter -fprofile-% -fbranch-probabilities,$(C_COMPILER) $(C_FLAGS))

# New profiles must rebuild the objects that use them.
NAMED_PROFILES := $(foreach flag,$(PROFILE_FLAGS),$(word 2,$(subst =, ,$(flag))))
USED_PROFILES := $(if $(filter %-use -fbranch-probabilities,$(subst =, ,$(PROFILE_FLAGS))),$(shell \
  find $(PROFILES) $(NAMED_PROFILES) -type f \( -name '*.gcda' -o -name '*.profdata' \) -exec cksum {} + 2>/dev/null | sort | cksum))

# $(call written_as,name): the compiler's output for this rule, where the same source may have several.
written_as = $(if $(PROFILE_FLAGS),$(PROFILES)/$1/$(<:.c=.o),$@).$$$$
