//! `pyrolith completions` and `pyrolith integrate`: what shells, `man` and file managers read.

use std::path::Path;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use pyrolith::assets::internal::files;

use crate::arguments::Arguments;
use crate::error::Result;
use crate::output;

const DESKTOP_FILES: [(&str, &str); 3] = [
    ("applications/pyrolith.desktop", include_str!("../../share/pyrolith.desktop")),
    ("mime/packages/pyrolith.xml", include_str!("../../share/pyrolith.xml")),
    ("thumbnailers/pyrolith.thumbnailer", include_str!("../../share/pyrolith.thumbnailer")),
];
const COMPLETIONS: [(&str, Shell); 3] = [
    ("bash-completion/completions/pyrolith", Shell::Bash),
    ("fish/vendor_completions.d/pyrolith.fish", Shell::Fish),
    ("zsh/site-functions/_pyrolith", Shell::Zsh),
];

pub fn print_completions(shell: Shell) -> Result<()> {
    output::print(&completions(shell), false)
}

pub fn run(prefix: &Path) -> Result<()> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let pages = [&command].into_iter().chain(command.get_subcommands()).map(manual_page);
    let scripts = COMPLETIONS.map(|(name, shell)| (name.to_owned(), completions(shell)));
    let desktop = DESKTOP_FILES.map(|(name, text)| (name.to_owned(), text.to_owned()));
    for (name, text) in pages.chain(scripts).chain(desktop) {
        let path = prefix.join("share").join(name);
        files::create_folder(path.parent().expect("it is in share"))?;
        files::write_atomically(&path, text.as_bytes())?;
        output::print(&format!("{}\n", path.display()), false)?;
    }
    Ok(())
}

fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "pyrolith", &mut script);
    String::from_utf8_lossy(&script).into()
}

/// The path of a command's manual page below `share`, and the page's text.
fn manual_page(command: &Command) -> (String, String) {
    let manual = Man::new(command.clone());
    let mut page = Vec::new();
    manual.render(&mut page).expect("memory takes any write");
    (format!("man/man1/{}", manual.get_filename()), String::from_utf8_lossy(&page).into())
}
