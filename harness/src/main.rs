fn main() -> std::process::ExitCode {
    meshgate::main::<meshgate::MeshletRenderer>()
}
