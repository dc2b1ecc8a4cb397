# shellcheck shell=bash
# The headless browser that looks at the report and the sweep's page.

# shellcheck source=scripts/lib/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

use_browser() {
  install_packages chromium-headless-shell fonts-dejavu-core
  # Its launcher in bin/ would not work from the private prefix.
  export VTAKIT_TEST_BROWSER=${VTAKIT_TEST_BROWSER:-$(debian_path /usr/lib/chromium/chromium-headless-shell)}

  # It would not find fonts there either, and crashes without any.
  local fonts=$vtakit_prefix/usr/share/fonts/truetype/dejavu
  [[ -d $fonts ]] || return 0
  export FONTCONFIG_FILE=$vtakit_prefix/fonts.conf
  echo "<fontconfig><dir prefix='relative'>${fonts#"$vtakit_prefix"/}</dir>
    <cachedir prefix='xdg'>fontconfig</cachedir></fontconfig>" >"$FONTCONFIG_FILE"
}
