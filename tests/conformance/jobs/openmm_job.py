"""A few steps of molecular dynamics in a box of water, with an FFT for the long-range forces."""

import openmm
from openmm import app, unit

from report import report

field = app.ForceField("tip3p.xml")
box = app.Modeller(app.Topology(), [])
box.addSolvent(field, boxSize=openmm.Vec3(2, 2, 2))
system = field.createSystem(box.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9,
                            constraints=app.HBonds)
integrator = openmm.VerletIntegrator(0.001)
context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"),
                         {"OpenCLPlatformIndex": "0", "UseCpuPme": "false"})
context.setPositions(box.positions)


def energy() -> float:
    potential = context.getState(getEnergy=True).getPotentialEnergy()
    return float(potential.value_in_unit(unit.kilojoule_per_mole))


before = energy()
integrator.step(3)
report(before=before, after=energy())
