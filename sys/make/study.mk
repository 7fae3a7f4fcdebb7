# The Python side: a local virtual environment, bin/sp-study and `make compare`.

# $(call python,least minor version,who needs it) sets the shell's variable of that name, or stops.
python = python=$$(sh sys/make/python.sh $1 '$2' $(call quote,$(PYTHON))) || exit 2
VENV := .venv
PIP_INSTALL = $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check

# An environment keeps the interpreter that made it, so one that cannot serve is made anew.
$(VENV)/ready: pyproject.toml
	@$(VENV)/bin/python -c 'import pip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || \
	  { $(call python,11,sp-study); $$python -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV); }
	$(PIP_INSTALL) --editable .
	@touch $@

$(VENV)/dev-ready: $(VENV)/ready
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@

bin/sp-study: $(VENV)/ready
	@mkdir -p bin
	ln -sf ../$(VENV)/bin/sp-study $@

# sp-study would build this itself; as a prerequisite it compiles while pip installs.
.PHONY: compare compare-binary
compare-binary:
	+@$(MAKE) --no-print-directory sp CLASS=$(or $(CLASS),W)

# Each call gets a folder of its own: an old one would be resumed, and time nothing.
compare: bin/sp-study compare-binary ## time every strategy here; print the table and write the figures [CLASS=…]
	@out=results/local/compare-$$(date +%Y%m%d-%H%M%S); \
	bin/sp-study run config/studies/compare.toml --out $$out $(if $(CLASS),--class '$(CLASS)'); \
	status=$$?; [ $$status -le 1 ] && bin/sp-study report $$out && exit $$status
