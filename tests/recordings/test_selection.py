import numpy as np
import pytest

from mainsight.errors import InputError
from mainsight.recordings.recording import Recording, array_channel
from mainsight.recordings.selection import choose_channels, phase_sets


def chosen(channels, names=()):
    """`channels` is `name` or `name:unit`, with commas between."""
    made = [array_channel(np.zeros(1), *channel.split(":")) for channel in channels.split(",")]
    return ",".join(c.name for c in choose_channels(Recording(None, 1.0, made), names))


@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        ("IA:A,VA:kV,VB:kV,VC:kV,VN:kV,VAB:kV,Vsync:kV", "VA,VB,VC"),
        ("U1:volt,U2:volt,U3:volt,U4:volt,I1:ampere", "U1,U2,U3"),
        ("UL1:V,UL2:V,UL3:V,3U0:V,Ue:V,Udc:V", "UL1,UL2,UL3"),
        ("V L1-N:V,V L2-N:V,V L3-N:V,V L1-L2:V,V N-PE:V", "V L1-N,V L2-N,V L3-N"),
        ("Van,Vbn,Vcn,Ia,Ib,Ic,In,Va rms,Va angle,Freq", "Van,Vbn,Vcn"),
        ("Bus I Ua:V,Bus I 3U0:V,Line Ia:A", "Bus I Ua"),
        ("U21:V,U32:V,Vo:V,I1:A", "U21,U32"),
        ("voltage,current,power", "voltage"),
        ("Phase A Voltage,Phase A Current,Neutral Voltage", "Phase A Voltage"),
        ("L1 Voltage:V,L1 Current:V", "L1 Voltage"),
        ("VoltageA,CurrentA,VoltageN", "VoltageA"),
        ("V_L1,I_L1,P_L1,Vrms", "V_L1"),
        ("CH1:V,CH2:V,MATH:V", "CH1,CH2"),
        ("ch1,ch2,ch3,ch4", "ch1,ch2,ch3,ch4"),
        ("v0,v1,v2", "v0,v1,v2"),
        ("Va,Vb,Vc,V0,V1,V2", "Va,Vb,Vc"),
        ("V(n001),I(R1)", "V(n001)"),
        ("Dev1/ai0:V,Dev1/ai1:V", "Dev1/ai0,Dev1/ai1"),
        ("Vin,Iin,label", "Vin"),
        ("adc:counts", "adc"),
        ("2-VGERA,3-VGERB,4-VGERC,5-VN,6-IGERAN,7-IGERBN,8-IGERCN", "2-VGERA,3-VGERB,4-VGERC"),
        ("VGENA,VGENB,VGENC,VFD,IGENA,IGENB,IGENC,Speed", "VGENA,VGENB,VGENC"),
        ("IVY_L1,IVY_L2,IVY_L3,UAC_L1,UAC_L2,UAC_L3,IVD_L1", "UAC_L1,UAC_L2,UAC_L3"),
        ("VAY:kV,VBY:kV,VCY:kV,VSY:kV,IAW:A,VDC1:V", "VAY,VBY,VCY"),
        ("UAC_IN_L1,UAC_IN_L2,UAC_IN_L3,IVY_L1,UDL", "UAC_IN_L1,UAC_IN_L2,UAC_IN_L3"),
        ("VA:kV,VB:kV,VC:kV,V1MEM:kV", "VA,VB,VC"),
        ("IGENA:V,VGENA:V,CT1:V", "VGENA"),
        ("U,V,W", "U,V,W"),
        ("Vab,Vbc,Vac", "Vab,Vbc,Vac"),
        ("Bus I A:kV,Bus I B:kV,Bus I C:kV", "Bus I A,Bus I B,Bus I C"),
        ("mean", "mean"),
        ("Vgrid,Igrid,Ibatt", "Vgrid"),
        ("Vab,Vbc,Vca,Iab,Ibc,Ica", "Vab,Vbc,Vca"),
        ("BusA,BusB,BusC,ILineA,ILineB,ILineC", "BusA,BusB,BusC"),
        ("Input,Marker", "Input,Marker"),
        ("Inverter output", "Inverter output"),
        ("Phase A to neutral voltage:V,Neutral voltage:V", "Phase A to neutral voltage"),
        ("UL1E:kV,UL2E:kV,UL3E:kV,UEN:kV,UL12:kV", "UL1E,UL2E,UL3E"),
        (
            "Channel A:V,Channel B:V,Channel C:V,Channel D:V",
            "Channel A,Channel B,Channel C,Channel D",
        ),
        ("Ua:V/kV,Ub:V(sec),Uc:kVp,Ia:A/kA", "Ua,Ub,Uc"),
        ("Ua:\xc2/\xea\xc2,Ia:\xc0", "Ua"),
    ],
)
def test_phase_voltages_are_chosen(channels, expected):
    assert chosen(channels) == expected


def test_a_file_of_currents_is_refused_with_its_channels():
    with pytest.raises(InputError, match=r"no phase voltage.*'IA', '3I0'.*--channel"):
        chosen("IA:A,3I0:A")


def test_currents_with_run_on_names_are_refused_too():
    with pytest.raises(InputError, match="no phase voltage"):
        chosen("IGENA,IGENB,IGENC")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("VA1,VA2,VB1,VB2,VC1,VC2", ["VA1,VB1,VC1", "VA2,VB2,VC2"]),
        ("VAY,VBY,VCY,VAZ,VBZ,VCZ", ["VAY,VBY,VCY", "VAZ,VBZ,VCZ"]),
        ("U_R,U_S,U_T", ["U_R,U_S,U_T"]),
        ("Va,Vb,Vc,Va,Vb,Vc", ["Va,Vb,Vc", "Va,Vb,Vc"]),
        ("North Ua,South Ua,West Ua", []),
        ("Va,Vb,Vc,VS1,VS2", ["Va,Vb,Vc"]),
        ("L1,L2", ["L1,L2"]),
        ("CH1,CH2,CH3", []),
    ],
)
def test_sets_are_found_by_name_in_any_order(names, expected):
    made = [array_channel(np.zeros(1), name, "V") for name in names.split(",")]
    sets = {tuple(phases) for phases in phase_sets(Recording(None, 1.0, made)).values()}
    assert sorted(",".join(phase.name for phase in phases) for phases in sets) == expected


def test_a_name_matches_in_any_case_and_without_its_unit_and_an_exact_one_wins():
    assert (
        chosen("Voltage (V):V,J2 -VA:V,Ia:A", ["ia", "voltage", "j2-va", "IA"])
        == "Ia,Voltage (V),J2 -VA"
    )
    assert chosen("va,Va", ["Va"]) == "Va"


def test_an_unknown_name_is_refused_with_the_names():
    with pytest.raises(InputError, match=r"no channel 'Vb'\. Its channels are 'Va', 'Ia'"):
        chosen("Va,Ia", ["Vb"])
