# shellcheck shell=bash
# The commands with which Yosys maps the RTL to an FPGA's cells. Call use_yosys first.

# shellcheck source=scripts/lib/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/conda.sh"
# shellcheck source=scripts/lib/cmake.sh
source "$vtakit_root/scripts/lib/cmake.sh"

# describe_config [--config FILE] [--set KEY=VALUE]...: sets `settings` to the RTL's macros, each as
# KEY=VALUE, and `config_name` to a word that only this config has.
# shellcheck disable=SC2034 # They are for the caller.
describe_config() {
  local description
  build_targets vtakit_rtl_settings
  description=$("$vtakit_root/build/hw/vtakit_rtl_settings" "$@")
  mapfile -t settings < <(tail -n +2 <<<"$description")
  config_name=$(basename "${description%%$'\n'*}" .so)
  config_name=${config_name#lib}
}

# read_rtl TOP DSPS KEY=VALUE...: prints the commands that read the RTL, from the project's root.
# Left alone, Yosys gives each 8 x 8 multiplier a DSP slice, and chips have too few: all but DSPS
# become logic. ABC's last resynthesis and its proof of equivalence are off, since they take far
# longer than the rest.
read_rtl() {
  local top=$1 dsps=$2 macros=("${@:3}")
  echo "
    read_slang --top $top -DSYNTHESIS ${macros[*]/#/-DVTA_} -F hw/rtl/vta_core.f
    proc
    select -assert-none t:\$dlatch t:\$adlatch t:\$dlatchsr
    opt; wreduce; opt; wreduce; opt_clean
    select -set small t:\$mul r:Y_WIDTH<=20 %i
    alumacc @small @small %R$dsps %d
    scratchpad -set abc9.verify 0
    scratchpad -set abc9.nomfs 1"
}

# map_to_xc7 FOLDER TOP KEY=VALUE...: leaves yosys.log, cells.txt and netlist.json in FOLDER.
map_to_xc7() (
  local folder=$1 top=$2 macros=("${@:3}")
  # On vtax LUTs are scarcer. estimate/src/area.cpp has the same numbers.
  local dsps=128
  [[ " ${macros[*]} " != *" ISA=1 "* ]] || dsps=148
  cd "$vtakit_root" || exit
  mkdir -p "$folder"
  yosys -q -l "$folder/yosys.log" -p "
    $(read_rtl "$top" "$dsps" "${macros[@]}")
    synth_xilinx -family xc7 -top $top -flatten -noiopad -noclkbuf
    select -assert-none t:LD*
    tee -q -o $folder/cells.txt stat
    hierarchy -purge_lib
    write_json $folder/netlist.json"
)

# print_worst_paths FOLDER COUNT: fails if one takes more than 6.5 ns.
print_worst_paths() {
  python3 -B "$vtakit_root/hw/synthesis/worst_paths.py" "$1/netlist.json" \
    "$(yosys-config --datdir)/xilinx/cells_sim.v" 6.5 "$2"
}

# map_to_ecp5 FOLDER TOP KEY=VALUE...: leaves yosys.log and netlist.json in FOLDER.
map_to_ecp5() (
  local folder=$1 top=$2 macros=("${@:3}")
  cd "$vtakit_root" || exit
  mkdir -p "$folder"
  # Of the chip's 156 multipliers, the array leaves enough for eight lanes and the transfers.
  yosys -q -l "$folder/yosys.log" -p "
    $(read_rtl "$top" 112 "${macros[@]}")
    synth_ecp5 -nowidelut -top $top -json $folder/netlist.json"
)
